// A toy kind of objective: researchers suggest names, and the shortest wins. It is copied into ultra/objectives/.

const duty = '---\nobjective: Suggest a name.\ntools: []\nstop: You have one.\n---\nYou name things.'

const shortest = names => names.toSorted((a, b) => a.length - b.length)[0]

export const naming = {
  purpose: 'find a short name',
  initialState: () => [],
  applyEvent: (state, event) => event.type === 'name.suggested' && state.kindState.push(event.name) > 0,
  report: {
    name: () => 'find a name',
    objectiveFacts: () => [['Rule', 'the shorter the better']],
    standing: (_, letters) => `${letters} letters`,
    outcome: ({ state }) => ({ headline: `Call it ${shortest(state.kindState)}` }),
    sections: ({ state }) => [{ title: 'Names', blocks: [{ type: 'list', items: state.kindState }] }],
    json: ({ state }) => ({ name: shortest(state.kindState) }),
  },
  async steps(run) {
    const { researchersOf } = await import('../../search/plan-round.ts')
    const { inWorktree, requireTask } = await import('../../workers/task.ts')
    const { closed, text } = await import('../../../shape.ts')
    const NameSchema = closed({ name: text() })
    const { state } = run
    return {
      defineObjective: async () => ({ kind: 'naming', tree: state.origin }),
      split: { duty },
      approaches: { found: () => [], stock: 'usual: { Latin: Use Latin., Greek: Use Greek. }' },
      reviewer: 'skeptic',
      async propose(plan) {
        for (const { id, lead } of researchersOf(plan)) {
          const inputs = async () => ({ 'Your lead': `${lead.title}: ${lead.detail}` })
          const { name } = await requireTask(run, {
            id,
            duty,
            inputs,
            schema: NameSchema,
            begin: inWorktree(run, id, state.origin),
          })
          run.record({ type: 'name.suggested', name })
        }
      },
      evaluate: async ({ round }) => ({
        round,
        gained: [1],
        standing: shortest(state.kindState).length,
        progress: 1,
        leads: [],
        done: true,
      }),
      contributionOf: () => 'kept',
      doneReason: () => 'answered',
      finalists: async () => [[1]],
      verify: async (id, kept) => ({ id, kept, tree: state.origin, judged: [], heldOut: [], findings: [] }),
      integrate: async () => ({ outcome: 'answered' }),
      giveUp: async () => ({ outcome: 'no-gain' }),
    }
  },
}
