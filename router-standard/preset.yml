name: Router Standard
description: 按第一条消息选择直答、动手、修复或先想后做。Picks from your first message whether to answer, build, fix or think first.
order: 20
