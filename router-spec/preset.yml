name: Router Spec
description: 所有任务都先查证、再修改、后验证，工具始终齐全。Treats every task as a careful fix, with all tools from the start.
order: 21
