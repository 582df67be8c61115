import type { READINGS as ENGLISH } from '../en/readings.ts'

export const READINGS: typeof ENGLISH = {
  'reading.timeWithFile': '从 "time" 读取时不能指定 "file"，请去掉它',
  'reading.needsKey.line': '从 "line" 读取需要 "key"：即 "METRIC name=1.5" 或 "name: 1.5" 这类行中的名称',
  'reading.needsKey.json': '从 "json" 读取需要 "key"：一个路径，例如 results[0].mean',
  'reading.needsKey.pattern': '从 "pattern" 读取需要 "key"：一个正则表达式，用一个捕获组括住数字',
  'reading.fileOutside': '"file" 必须是项目内的相对路径，不能是 {0}',
  'reading.badPattern': '"key" 不是合法的 JavaScript 正则表达式：{0}',
  'reading.groups': '正则表达式有 {0} 个捕获组，但必须恰好有一个，用来括住数字；其余的请写成 (?:...)',

  'reading.noFile': '命令没有写出 {0}',
  'reading.truncated': '命令的输出超过 {0} MiB；请减少输出，或把数字写入文件',
  'reading.output': '输出',
  'reading.missing.line': '{0}中没有 "METRIC {1}=<数字>" 或 "{1}: <数字>" 这样的行；{2}',
  'reading.missing.json': '{0}中没有在 {1} 处有值的 JSON；{2}',
  'reading.missing.pattern': '{0}中没有与 /{1}/ 匹配的内容；{2}',
  'reading.empty': '内容为空',
  'reading.nearestLine': '最接近的一行是 "{0}"',
  'reading.lastLine': '最后一行是 "{0}"',

  'reading.at': '{1}中的 "{0}"：{2}',
  'reading.slowPattern': '正则表达式在这份输出上耗时过长；请以固定文本开头，且不要嵌套重复',
  'reading.notNumber': '读到的是 "{0}"，不是数字',
  'reading.notFinite': '"{0}" 不是有限的数',
  'reading.unclear': '"{0}" 有不止一种读法；请按 1234.5 的格式输出',
  'reading.partOfNumber': '捕获组只取到了 "{0}" 的一部分；请把逗号放进捕获组，若逗号是列分隔符，则写在捕获组旁边',
  'reading.decimalMark':
    '无法比较 "{0}" 与基线的 "{1}"：其中的逗号或点既可能是小数点，也可能是千位分隔符；请用 LC_ALL=C 运行命令，或按 1234.5 的格式输出',
  'reading.otherUnit': '它的单位（{0}）无法换算成预期的单位（{1}）；请每次输出相同的单位',
  'reading.unitElsewhere':
    '输出中出现了单位 "{0}"，而基线中是 "{1}"，它可能就是这个数的单位；请把单位紧跟在数字后输出，或用工具的选项固定单位',
  'reading.otherRow': '它位于 "{0}" 行，而基线的值位于 "{1}" 行；请把行名写进正则表达式',
  'reading.second': '出现了不同的值（{0} 和 {1}），而基线只输出了一个；请去掉多出的那一行',
  'reading.labels': '匹配到了标签不同的多行（{0}）；请用正则表达式指明要哪一行，或只输出那一行',
  'reading.several':
    '出现了不同的值（{0} 和 {1}），无法判断以哪个为准；请只输出一次，或在行首加上 "step 1"、"step 2"（取最后一个）或 "run 1"、"run 2"（取平均值）',
  'reading.skippedRow':
    '"{0}" 这一行与匹配到的行属于同一组，但它的值没有匹配上；若该值有效，请让正则表达式接受任意正负号和单位',
  'reading.twoStreams': '标准输出中最后的值是 {0}，标准错误中是 {1}，无法确定先后；请只输出到其中一个',
}
