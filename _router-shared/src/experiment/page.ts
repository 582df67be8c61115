// An experiment's report.html: the arms' scores against their cost, their differences, and every trial.
import { dot, gridX, gridY, text as label, type PlotOptions, ruleX, ruleY } from '@observablehq/plot'
import { compact, duration, money } from '../messages/numbers.ts'
import type { Voice } from '../messages/voice.ts'
import { svg, WIDTHS } from '../report/page/charts.ts'
import { pageIn } from '../report/page/html.ts'
import { escapeHtml, tag } from '../report/page/markup.ts'
import type { ExperimentResults } from './results.ts'
import type { Interval } from './statistics.ts'
import { armRows, comparisonTexts, costText, headline, trialResult } from './wording.ts'

const GRID = { stroke: 'var(--rule)', strokeOpacity: 1 }

const paragraph = (text: string, name = ''): string => tag('p', escapeHtml(text), name)
const section = (title: string, content: string): string => tag('section', tag('h2', escapeHtml(title)) + content)

/** The cells are HTML. */
function tableOf([head = [], ...rows]: string[][]): string {
  const row = (cells: string[], name: string): string => tag('tr', cells.map(cell => tag(name, cell)).join(''))
  return tag('div', tag('table', row(head, 'th') + rows.map(cells => row(cells, 'td')).join('')), {
    style: 'overflow-x:auto',
  })
}

function figure(caption: string, options: PlotOptions): string {
  const drawings = Object.entries(WIDTHS).map(([name, width]) => tag('div', svg(caption, width, options), name))
  return tag('figure', drawings.join('') + tag('figcaption', escapeHtml(caption), 'note'))
}

function armsChart({ arms, currency }: ExperimentResults, { say }: Voice): string {
  const points = arms.map(({ name, score, cost, tokens }) => ({ name, x: cost ?? tokens, y: 100 * score }))
  // Arms that came out alike share a place, and so a label.
  const right = 1.25 * Math.max(...points.map(({ x }) => x)) || 1
  const near = (a: (typeof points)[number]) =>
    points.filter(b => Math.abs(a.x - b.x) < right / 12 && Math.abs(a.y - b.y) < 6)
  const labels = points.filter(point => near(point)[0] === point)
  return figure(say('experiment.chart.arms'), {
    height: 260,
    marginTop: 30,
    x: { domain: [0, right], ticks: 4, label: null, tickFormat: x => (currency ? money(x, currency) : compact(x)) },
    y: { domain: [0, 100], ticks: 5, tickSize: 0, label: null },
    marks: [
      gridY({ ticks: 5, ...GRID }),
      dot(points, { x: 'x', y: 'y', r: 6, fill: 'var(--accent)' }),
      label(labels, {
        x: 'x',
        y: 'y',
        dy: -15,
        fontSize: 13,
        text: point =>
          near(point)
            .map(({ name }) => name)
            .join(', '),
      }),
    ],
  })
}

function differencesChart({ comparisons }: ExperimentResults, { say }: Voice): string {
  const rows = comparisons.map(each => ({ ...each, y: `${each.second} − ${each.first}`, x: 100 * each.difference }))
  type Row = (typeof rows)[number]
  const stroke = ({ holds }: Row): string => (holds === 'no' ? 'var(--faint)' : 'var(--good)')
  const line = (intervalOf: (row: Row) => Interval | undefined, strokeWidth: number) => {
    const end = (index: 0 | 1) => (row: Row) => 100 * (intervalOf(row) ?? [-1, 1])[index]
    return ruleY(rows, { y: 'y', x1: end(0), x2: end(1), stroke, strokeWidth })
  }
  return figure(say('experiment.chart.differences'), {
    height: 44 * rows.length + 44,
    marginLeft: 16,
    x: { domain: [-100, 100], ticks: 5, label: null },
    y: { type: 'point', domain: rows.map(({ y }) => y), axis: null, padding: 0.7 },
    color: { type: 'identity' },
    marks: [
      gridX({ ticks: 5, ...GRID }),
      ruleX([0], { stroke: 'var(--ink)', strokeDasharray: '3 4' }),
      line(row => row.onSuchTasks, 1.5),
      line(row => row.onTheseTasks, 6),
      dot(rows, { x: 'x', y: 'y', r: 5, fill: 'var(--ink)' }),
      label(rows, { y: 'y', frameAnchor: 'left', dy: -14, fontSize: 13, text: 'y' }),
    ],
  })
}

function trialRows(results: ExperimentResults, voice: Voice): string[][] {
  const heads = (['task', 'arm', 'result', 'ending', 'cost', 'time'] as const).map(name =>
    voice.say(`experiment.head.${name}`),
  )
  const rows = results.trials
    .toSorted((a, b) => a.task.localeCompare(b.task) || a.arm.localeCompare(b.arm))
    .map(trial => [
      tag('a', escapeHtml(trial.task), { href: `${trial.folder.split(/[\\/]/).map(encodeURIComponent).join('/')}/` }),
      escapeHtml(trial.arm),
      tag('span', escapeHtml(trialResult(trial, voice)), {
        class: `badge ${trial.score > 0 ? 'good' : 'plain'}`,
        title: trial.problem,
      }),
      ...[trial.ending, costText(trial, results, voice), duration(trial.seconds * 1000)].map(escapeHtml),
    ])
  return [heads.map(escapeHtml), ...rows]
}

export function experimentPage(results: ExperimentResults, voice: Voice, notes: string[]): string {
  const { say } = voice
  const title = headline(results, voice)
  const tone = results.comparisons.some(({ holds }) => holds !== 'no') ? 'good' : 'plain'
  const eyebrow = paragraph(say('experiment.title'), 'eyebrow')
  const top = tag('header', eyebrow + tag('h1', escapeHtml(title)) + notes.map(note => paragraph(note)).join(''), tone)
  const arms = () =>
    tableOf(armRows(results, voice).map(row => row.map(escapeHtml))) +
    paragraph(say('experiment.perTrial'), 'note') +
    armsChart(results, voice)
  const differences = comparisonTexts(results, voice).map(
    ([verdict, ...figures]) => tag('h3', escapeHtml(verdict)) + paragraph(figures.join(' ')),
  )
  const sections = [
    results.arms.length > 0 ? section(say('experiment.arms'), arms()) : '',
    differences.length > 0
      ? section(say('experiment.comparisons'), differencesChart(results, voice) + differences.join(''))
      : '',
    section(say('experiment.trials'), tableOf(trialRows(results, voice))),
  ]
  return pageIn(voice.language, { title, top, main: tag('main', sections.join('')) })
}
