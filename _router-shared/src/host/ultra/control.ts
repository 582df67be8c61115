// The arguments of the ultra_control tool.
import { Type } from '@sinclair/typebox'
import { closed, oneOfText } from '../../shape.ts'

export const ControlSchema = closed({
  action: oneOfText(['steer', 'status', 'stop', 'resume', 'apply']),
  text: Type.Optional(
    Type.String({
      description:
        "steer: the user's words. If asked for, resume: --rounds N --hours H --max-cost C; apply: --branch NAME --candidate N",
    }),
  ),
})
