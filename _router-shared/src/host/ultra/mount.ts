// The ultra tools and commands.
import type { Context } from '../dsh/context.ts'

export function mountUltra(_ctx: Context): void {}
