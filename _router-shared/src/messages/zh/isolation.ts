import type { ISOLATION as ENGLISH } from '../en/isolation.ts'

export const ISOLATION: Record<keyof typeof ENGLISH, string> = {
  'check.noNetwork': '试图访问网络或本机服务，但命令无权访问，随后{0}',
  'check.skipsWithoutNetwork': '“{0}”试图访问本机服务但无权访问，因而跳过了一些测试',
  'ruling.addsSecret': '它把你的密钥复制进了项目',
  'verify.notBuilt': '把 {0} 换成乱码后没有任何检查失败，说明没有检查构建并运行改动后的代码。请在任务中写明构建命令',
  'paused.network':
    '有检查需要网络或本机服务。若允许检查和工作者的命令使用它们，请恢复运行并同意，或加上 `--allow-network`，或在 pools.json 中设置 `"network": true`（设为 `false` 则不联网继续）。{0}',
  'ask.network': '有检查需要网络或本机服务。是否允许本次运行的检查和工作者的命令使用它们？',
  'ask.network.detail':
    '{0}\n\n允许后，未经审查的代码可以访问你能访问的一切。不想再被询问，可在 pools.json 中把 `"network"` 设为 `true` 或 `false`。',
  'ask.network.yes': '允许联网',
  'ask.network.no': '不联网，继续',
  'unsealed.what':
    '这台机器无法隔离命令（{0}）。在 DSH 的沙箱中，命令不能写你的文件，但可以访问网络和本机服务，可以读取你能读的所有文件（包括保留文件），共用临时目录，守护进程可能在运行结束后仍存活，GPU 也可能无法使用。',
  'unsealed.noPipes':
    '{0}在 Windows 上，该沙箱还会阻止读取其他程序输出的程序（如 `node --test`），除非会话有完全访问权限；那时命令在沙箱之外运行。',
  'unsealed.refused': '{0}若同意这样运行，请加上 `--allow-network`，或在 pools.json 中设置 `"network": true`。',
  'noCommands.unsealed': '这台机器无法隔离命令，而你尚未同意在不隔离的情况下运行',
  'ask.unsealed': '是否在不隔离的情况下运行命令？只询问这一次。',
  'ask.unsealed.yes': '在 DSH 的沙箱中运行',
  'ask.unsealed.no': '不运行',
}
