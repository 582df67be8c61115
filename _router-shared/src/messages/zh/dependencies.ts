import type { DEPENDENCIES as ENGLISH } from '../en/dependencies.ts'

export const DEPENDENCIES: Record<keyof typeof ENGLISH, string> = {
  'install.elsewhere':
    '{0} 要求 `{1}`。依赖包只能来自项目自己的软件源，或以相对路径给出的本地文件（Python 只接受 wheel），软件源也不能更改',
  'install.newArchive': '{0} 是这项改动自己添加或修改的压缩包，无法审查',
  'install.unreadable': '无法解析 {0}',
  'install.otherHost':
    '有依赖包要从 {0} 下载，而它不是项目的软件源。如果软件源的文件确实放在那里，可以把该地址写入 ROUTER_TRIO_REGISTRIES',
  'install.failed': '`{0}` 失败',
  'install.unreachable': '`{0}` 没有得到软件源的响应',
  'install.staleLock': '{0} 与依赖清单不一致',
  'install.missing': '这台机器的 PATH 中没有 {0}',
  'install.unknownManager': '项目使用 {0}，引擎不会运行它',
  'install.computed': '{0} 中推算依赖的部分有改动，而引擎不会运行它',
  'install.otherManifest': '引擎不会按 {0} 安装依赖',
  'install.above': '项目的依赖是在更上层的目录中安装的。请在那里启动运行',
  'install.unsealed': '命令无法隔离时不会安装依赖',
  'install.cluster': '检查在 Slurm 上运行时不会安装依赖',
  'install.notDone': '改动后的依赖没有安装：{0}',
  'install.mayBeWhy': '{0}。改动后的依赖没有安装：{1}',
  'doubt.notInstalled': '检查用的是你现有的依赖包，而不是改动所要求的：{0}',
  'doubt.undeclared': '改动引入了 package.json 没有声明或只声明为开发依赖的包：{0}',
  'paused.registry': '无法安装依赖包。请在能连上软件源后继续运行。{0}',
  installWith: '安装依赖请运行',
}
