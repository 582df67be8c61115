// Runs in the live page: puts each update in place, and fetches what the reader opens.

/** What the reader opened stays open, and keeps what was fetched for it. */
const KEEP = {
  onBeforeElUpdated(shown, next) {
    if (shown.tagName === 'DETAILS') next.open = shown.open
    return !shown.isEqualNode(next)
  },
  onBeforeElChildrenUpdated: (shown, next) => !(next.dataset.part || (shown.fetched && shown.parentElement.open)),
}

async function load(part) {
  const response = await fetch(`parts/${encodeURIComponent(part.dataset.part)}`).catch(() => {})
  if (!response?.ok) return
  const html = await response.text()
  if (html === part.fetched) return
  const next = part.cloneNode()
  next.innerHTML = html
  part.fetched = html
  const onBeforeElChildrenUpdated = (shown, fresh) => shown === part || KEEP.onBeforeElChildrenUpdated(shown, fresh)
  morphdom(part, next, { ...KEEP, onBeforeElChildrenUpdated })
}

const loadOpen = selector => document.querySelectorAll(`details[open] > ${selector}`).forEach(load)

const updates = new EventSource('events')
updates.onmessage = ({ data }) => {
  const { title, top, main } = JSON.parse(data)
  if (title) document.title = title
  if (top) morphdom(document.getElementById('top'), top, KEEP)
  if (main) morphdom(document.getElementById('main'), main, KEEP)
  loadOpen(main ? '[data-part]' : '[data-growing]')
}
updates.onopen = updates.onerror = ({ type }) => {
  document.getElementById('offline').hidden = type === 'open'
}

document.addEventListener(
  'toggle',
  ({ target }) => target.open && target.querySelectorAll(':scope > [data-part]').forEach(load),
  true,
)
// Not every browser opens what a link leads into.
document.addEventListener('click', ({ target }) => {
  if (!target.matches('a.jump, a.cite')) return
  document.getElementById(target.hash.slice(1))?.closest('details')?.setAttribute('open', '')
})
