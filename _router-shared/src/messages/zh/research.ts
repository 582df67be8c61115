import type { RESEARCH as ENGLISH } from '../en/research.ts'

export const RESEARCH: typeof ENGLISH = {
  'noCommands.planMode': '会话处于计划模式',
  'noCommands.temporary': '工作区位于临时目录，DSH 的沙箱无法保护它',
  'noCommands.sandbox': 'DSH 的沙箱在这台机器上不可用',
}
