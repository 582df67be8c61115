name: Router Ultra
description: 把难题交给多个代理并行研究，只采纳经过验证的结果，消耗更多 token。Gives hard tasks to a team of agents and applies only verified results. Uses more tokens.
order: 22
