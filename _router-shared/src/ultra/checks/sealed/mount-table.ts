// The mounts of this machine, and lines for the `fstab` that a command's own are made from.
import { accessSync, constants, readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { isWithin } from '../../workspace/layout.ts'

export interface HostMount {
  path: string
  options: string[]
}

const unescaped = (field: string): string =>
  field.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)))

const escaped = (field: string): string =>
  field.replace(/[ \t\n\\]/g, character => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`)

/** Those that no other mount lies over. */
export function visibleMounts(mountinfo: string): HostMount[] {
  const rows = mountinfo.trim().split('\n')
  const mounts = rows.map(row => {
    const [id, parent, , , path = '', options = ''] = row.split(' ')
    return { id, parent, path: unescaped(path), options: options.split(',') }
  })
  type Row = (typeof mounts)[number]
  const byId = new Map(mounts.map(mount => [mount.id, mount]))
  const childrenOf = new Map<string | undefined, Row[]>()
  for (const mount of mounts) {
    const parent = mount.parent !== mount.id && byId.has(mount.parent) ? mount.parent : undefined
    childrenOf.set(parent, [...(childrenOf.get(parent) ?? []), mount])
  }
  function from(mount: Row): Row[] {
    const children = childrenOf.get(mount.id) ?? []
    const isCovered = ({ path }: Row): boolean => children.some(other => path.startsWith(`${other.path}/`))
    const onTop = children.find(child => child.path === mount.path)
    return onTop ? from(onTop) : [mount, ...children.filter(child => !isCovered(child)).flatMap(from)]
  }
  return (childrenOf.get(undefined) ?? []).flatMap(from).map(({ path, options }) => ({ path, options }))
}

export function hasAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode)
    return true
  } catch {
    return false
  }
}

/** A mount that this user cannot get to needs no protection, and could not be given any. */
export const hostMounts = (): HostMount[] =>
  visibleMounts(readFileSync('/proc/self/mountinfo', 'utf8')).filter(({ path }) =>
    hasAccess(dirname(path), constants.X_OK),
  )

export const mountsBelow = (mounts: HostMount[], folder: string): HostMount[] =>
  mounts.filter(({ path }) => path !== folder && isWithin(folder, path))

export interface Mount {
  source: string
  /** As the command will see it. */
  target: string
  type: string
  options: string
}

/** `root` is the folder that becomes the command's "/". */
export const fstabOf = (root: string, mounts: Mount[]): string =>
  mounts
    .map(({ source, target, type, options }) => `${escaped(source)} ${escaped(root + target)} ${type} ${options} 0 0\n`)
    .join('')
