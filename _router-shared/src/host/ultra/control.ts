// The arguments of the ultra_control tool.
import { Type } from '@sinclair/typebox'
import { closed, oneOfText } from '../../shape.ts'

export const ControlSchema = closed({
  action: oneOfText(['steer', 'status', 'stop', 'resume']),
  text: Type.Optional(Type.String({ description: "For steer: the user's words" })),
})
