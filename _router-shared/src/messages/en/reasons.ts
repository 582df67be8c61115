// Why the engine did what it did. Logs store these codes, so a code keeps its meaning and its values their order.

export const REASONS = {
  text: '{0}',
}
