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
  const notice = document.getElementById('offline')
  notice.hidden = type === 'open'
  if (!notice.hidden && document.querySelector('header.live')) document.title = notice.title
}

document.addEventListener(
  'toggle',
  ({ target }) => target.open && target.querySelectorAll(':scope > [data-part]').forEach(load),
  true,
)

async function openPart(part) {
  part.parentElement.open = true
  if (part.dataset.part) await load(part)
}

/** Opens an entry, which may lie in a list that has not been fetched, and shows it from its top. */
async function jumpTo(id) {
  if (!document.getElementById(id))
    await Promise.all([...document.querySelectorAll('[data-part^="more-"]')].map(openPart))
  const inside = document.getElementById(id)
  if (!inside) return
  await openPart(inside)
  inside.parentElement.scrollIntoView()
}

document.addEventListener('click', event => {
  const { target } = event
  // Not every browser opens what a link leads into.
  if (target.matches('a.cite'))
    document.getElementById(target.hash.slice(1))?.closest('details')?.setAttribute('open', '')
  if (!target.matches('a.jump')) return
  event.preventDefault()
  jumpTo(target.hash.slice(1))
})
