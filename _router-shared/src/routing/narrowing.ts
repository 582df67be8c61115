// Which stock tools a session's very first request can do without.
import type { Route } from './route.ts'
import type { Tier } from './tiers.ts'

/** Tools are hidden by name, so those of other plugins, and any that DSH adds later, always stay. */
const RARELY_FIRST = [
  'ask_user_question',
  'create_goal',
  'exit_plan_mode',
  'get_goal',
  'interrupt_agent',
  'job_kill',
  'job_list',
  'job_output',
  'list_agents',
  'list_subagent_models',
  'office_convert',
  'office_recalculate',
  'office_render',
  'plugin_manager',
  'plugin_market',
  'present',
  'ralph',
  'read_image',
  'schedule_create',
  'schedule_edit',
  'schedule_list',
  'schedule_view',
  'send_message',
  'subagent',
  'subagent_fork',
  'todo_write',
  'update_goal',
  'wait_agent',
  'web_fetch',
  'web_search',
  'workflow',
]

// Each tier keeps the search tools, which DSH's prompt tells the model to use, the shell, and `skill`, without which DSH would not list the user's skills.
const HIDDEN: Partial<Record<Tier, string[]>> = {
  'single:react': RARELY_FIRST,
  'single:spec': [...RARELY_FIRST, 'apply_patch', 'edit', 'write'],
  ultra: RARELY_FIRST.filter(tool => tool !== 'ask_user_question'),
}

/** A longer message is too likely to need something else, and outweighs the saving. */
const LONGEST_NARROWED = 20_000

/** Ways of asking for a hidden tool, or for a skill, without its exact name. */
const ASKS_FOR_MORE = [
  /https?:\/\/|\b(web ?search|google|online|internet|(search|browse|on|from) the web)\b/,
  /[联聯上][网網]|[网網][上络絡路]搜|[网網]上|搜一下|谷歌|百度/,
  /\.(png|jpe?g|gif|webp)\b|\b(screenshots?|attach(ed|ments?))\b|截[图圖屏]|附件|[图圖]中|如[图圖]/,
  /\b(sub-?agents?|delegate|in parallel|(set|create) a goal|ask me|plan mode)\b/,
  /子代理|子智能[体體]|工作流|[问問]我|[计計][划劃]模式/,
  /\b(schedul(e|ed|ing)|remind me|plugins?)\b|\.(docx|xlsx|pptx)\b|定[时時]|提醒我|插件/,
  /\bskills?\b|技能|(^|\s)\/[a-z0-9-]+(\s|$)/,
]

/** These count as named only when called a tool or put in code marks. */
const EVERYDAY_WORDS = ['edit', 'present', 'write']

const mention = (tool: string): RegExp =>
  EVERYDAY_WORDS.includes(tool) ? new RegExp(`\`${tool}\`|\\b${tool} ?(tool|工具)`) : new RegExp(`\\b${tool}\\b`)

export interface Opening {
  text: string
  hasAttachment: boolean
  inPlanMode: boolean
}

/** Empty whenever hiding could get in the way: a wrong guess must be cheap. */
export function toolsToHide(route: Route, { text, hasAttachment, inPlanMode }: Opening): string[] {
  const hidden = HIDDEN[route.tier]
  // A lead starts the same way whichever kind of work this is.
  const isSure = route.sure || route.tier === 'ultra'
  if (!hidden || !isSure || hasAttachment || inPlanMode || text.length > LONGEST_NARROWED) return []
  const folded = text.normalize('NFKC').toLowerCase()
  return [...ASKS_FOR_MORE, ...hidden.map(mention)].some(cue => cue.test(folded)) ? [] : hidden
}
