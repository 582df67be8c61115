// The page's charts, as SVG. Colours are the page's own variables, so that they follow its theme.
import { setImmediate as breathe } from 'node:timers/promises'
import {
  areaY,
  barX,
  dot,
  gridX,
  gridY,
  line,
  link,
  type Markish,
  type PlotOptions,
  plot,
  ruleX,
  ruleY,
} from '@observablehq/plot'
import { parseHTML } from 'linkedom'
import { LRUCache } from 'lru-cache'
import { compact, digits } from '../../messages/numbers.ts'
import type { Bar, Point, ScoreChart, TimelineChart } from '../document.ts'
import { escapeHtml, tag } from './markup.ts'

/** With more points than this, whiskers and large marks would hide one another. */
const CROWDED = 80
/** Text in an SVG shrinks with it, so each chart is drawn once for a desktop and once for a phone. */
export const WIDTHS = { wide: 840, narrow: 350 }

export function svg(label: string, width: number, options: PlotOptions): string {
  const { document } = parseHTML('<html></html>')
  return plot({ document, width, className: 'plot', ariaLabel: label, ...options }).outerHTML
}

/** Fits the line and what was kept. One change that is a hundred times slower must not flatten them. */
function scoreRange({ line, kept, rejected, delivered, goal, counts }: ScoreChart): [number, number] {
  const values = (points: Point[]): number[] =>
    points.flatMap(({ y, interval = [] }) => (y === undefined ? [] : [y, ...interval]))
  const core = values([...line, ...kept, ...(delivered ? [delivered] : [])])
  const [low, high] = [Math.min(...core), Math.max(...core)]
  const room = Math.max(high - low, Math.abs(high) / 4) || 1
  const others = [...values(rejected), ...(goal === undefined ? [] : [goal])]
  const all = [...core, ...others.filter(value => counts || (value > low - room && value < high + room))]
  const [from, to] = [Math.min(...all), Math.max(...all)]
  const margin = (to - from || room) * 0.08
  return [from - margin, to + margin]
}

function wholeTicks(last: number, most: number): number[] {
  const step = [1, 2, 5, 10, 20, 25, 50, 100].find(size => last / size <= most) ?? Math.ceil(last / most / 100) * 100
  return Array.from({ length: Math.floor(last / step) + 1 }, (_, index) => index * step)
}

function scoreChart(chart: ScoreChart, width: number, clean: (text: string) => string): string {
  const { label, kept, rejected, delivered, counts, names } = chart
  const domain = scoreRange(chart)
  const isCrowded = kept.length + rejected.length > CROWDED
  const r = isCrowded ? 2 : 4.5
  const title = (point: Point): string => clean(point.tip)
  const low = (point: Point) => point.interval?.[0] ?? point.y
  const high = (point: Point) => point.interval?.[1] ?? point.y
  const scored = rejected.filter(point => point.y !== undefined)
  const whiskers = (points: Point[], stroke: string, strokeWidth = 1): Markish =>
    ruleX(
      points.filter(point => point.interval),
      { x: 'x', y1: low, y2: high, stroke, strokeWidth },
    )
  const goals = chart.goal !== undefined && chart.goal > domain[0] && chart.goal < domain[1] ? [chart.goal] : []
  const final = delivered ? [delivered] : []
  const rounds = chart.line.length - 1
  // The line ends at what was delivered. Until then, the last round's step needs some length to be seen.
  const steps = [...chart.line, ...chart.line.slice(-1).map(last => delivered ?? { ...last, x: last.x + 0.2 })]
  const lastX = Math.max(...[...steps, ...kept, ...rejected, ...final].map(point => point.x))
  const ticks = counts ? wholeTicks(domain[1], 5) : 5
  return svg(clean(label), width, {
    height: width < 500 ? 250 : 300,
    marginLeft: 52,
    marginTop: 14,
    marginBottom: 44,
    x: {
      domain: [0, lastX],
      inset: 10,
      ticks: wholeTicks(rounds, width / 60),
      tickFormat: 'd',
      label: names.round,
      labelAnchor: 'center',
      labelArrow: 'none',
    },
    y: {
      domain,
      clamp: true,
      ticks,
      tickSize: 0,
      label: null,
      tickFormat: value => (Math.abs(value) >= 1e6 ? compact(value) : digits(value, 6)),
    },
    marks: [
      gridY({ ticks, stroke: 'var(--rule)', strokeOpacity: 1 }),
      ruleY(chart.line.slice(0, 1), { y: 'y', stroke: 'var(--faint)', strokeDasharray: '3 4', title }),
      ruleY(goals, { stroke: 'var(--good)', strokeDasharray: '6 4' }),
      areaY(steps, { x: 'x', curve: 'step-after', y1: low, y2: high, fill: 'var(--accent)', fillOpacity: 0.14 }),
      isCrowded ? null : [whiskers(scored, 'var(--faint)'), whiskers(kept, 'var(--good)')],
      dot(scored, {
        x: 'x',
        y: 'y',
        r: r * 0.85,
        stroke: 'var(--faint)',
        fill: 'var(--card)',
        strokeWidth: 1.2,
        title,
      }),
      dot(
        rejected.filter(point => point.y === undefined),
        {
          x: 'x',
          frameAnchor: chart.lowerIsBetter ? 'top' : 'bottom',
          r,
          symbol: 'times',
          stroke: 'var(--bad)',
          title,
        },
      ),
      line(steps, { x: 'x', curve: 'step-after', y: 'y', stroke: 'var(--accent)', strokeWidth: 2 }),
      isCrowded ? null : dot(chart.line, { x: 'x', y: 'y', r: 3, fill: 'var(--accent)', title }),
      dot(kept, { x: 'x', y: 'y', r, fill: 'var(--good)', title }),
      whiskers(final, 'var(--ink)', 2),
      dot(final, { x: 'x', y: 'y', r: 6, symbol: 'diamond2', fill: 'var(--ink)', title }),
    ],
  })
}

function timelineChart({ label, bars, edges }: TimelineChart, width: number, clean: (text: string) => string): string {
  const roles = [...new Set(bars.map(bar => bar.role))]
  const rows = [...new Set(roles.flatMap(role => bars.filter(bar => bar.role === role).map(bar => bar.row)))]
  const end = Math.max(...bars.map(bar => bar.to))
  const [size, unit] = end > 3 * 3_600_000 ? [3_600_000, 'h'] : end > 180_000 ? [60_000, 'min'] : [1000, 's']
  const ticks = width < 500 ? 3 : 7
  return svg(label, width, {
    height: rows.length * 22 + 36,
    marginLeft: 96,
    marginTop: 4,
    marginRight: 24,
    x: { ticks, label: null, tickFormat: value => `${digits(value)} ${unit}` },
    y: { type: 'band', domain: rows, label: null, tickSize: 0, padding: 0.3 },
    color: { type: 'identity' },
    marks: [
      gridX({ ticks, stroke: 'var(--rule)', strokeOpacity: 1 }),
      link(edges, {
        x1: ([from]) => from.to / size,
        y1: ([from]) => from.row,
        x2: ([, to]) => to.from / size,
        y2: ([, to]) => to.row,
        curve: 'bump-x',
        stroke: 'var(--faint)',
        strokeWidth: 0.7,
        strokeOpacity: bars.length > CROWDED ? 0.25 : 0.8,
      }),
      barX(bars, {
        x1: (bar: Bar) => bar.from / size,
        // An instant's work still gets a sliver.
        x2: (bar: Bar) => Math.max(bar.to, bar.from + end / 2000) / size,
        y: 'row',
        rx: bars.length > CROWDED ? 0 : 3,
        fill: (bar: Bar) => `var(--${bar.failed ? 'bad' : bar.role}, var(--faint))`,
        title: (bar: Bar) => clean(bar.tip),
      }),
    ],
  })
}

function legendOf(chart: ScoreChart | TimelineChart, text: (typed: string) => string): string {
  const key = (name: string, shown: unknown, label: string): string =>
    shown ? tag('span', text(label), `key ${name}`) : ''
  if (chart.type === 'timeline')
    return key(
      'failed',
      chart.bars.find(bar => bar.failed),
      chart.names.failed,
    )
  const { label, kept, rejected, goal, delivered, names } = chart
  const unscored = rejected.filter(point => point.y === undefined).length
  return (
    tag('strong', text(label)) +
    key('kept', kept.length, names.kept) +
    key('rejected', rejected.length - unscored, names.rejected) +
    key('unscored', unscored, names.unscored) +
    key('goal', goal !== undefined, names.goal) +
    key('delivered', delivered, names.delivered)
  )
}

/** Most events change no chart. */
const drawn = new LRUCache<string, string>({ max: 8 })

export async function figureHtml(
  chart: ScoreChart | TimelineChart,
  caption: string,
  clean: (text: string) => string,
): Promise<string> {
  const text = (typed: string): string => escapeHtml(clean(typed))
  const key = JSON.stringify(chart, (_, value) => (typeof value === 'string' ? clean(value) : value))
  let drawings = drawn.get(key) ?? ''
  for (const [name, width] of drawings ? [] : Object.entries(WIDTHS)) {
    await breathe()
    drawings += tag(
      'div',
      chart.type === 'scores' ? scoreChart(chart, width, clean) : timelineChart(chart, width, clean),
      name,
    )
  }
  drawn.set(key, drawings)
  return tag(
    'figure',
    tag('div', legendOf(chart, text), 'legend') + drawings + tag('figcaption', text(caption), 'note'),
  )
}
