// What a run says of the network, of stale builds, and of commands that cannot be sealed.

export const ISOLATION = {
  'check.noNetwork': 'tried to reach the network or a local service, which commands have no access to, and {0}',
  'check.skipsWithoutNetwork':
    '"{0}" skips tests after trying to reach a local service, which commands have no access to',
  'ruling.addsSecret': 'it copies a secret of yours into the project',
  'verify.notBuilt':
    'no check fails when {0} is replaced with garbage, so none of them builds and runs the changed code. Name the build command in the task',
  'paused.network':
    'a check needs the network or a local service. To let the checks and the workers\' commands use them, resume and agree, pass `--allow-network`, or set `"network": true` in pools.json (`false` goes on without). {0}',
  'ask.network': "A check needs the network or a local service. Let this run's checks and workers' commands use them?",
  'ask.network.detail':
    '{0}\n\nCode that nobody has reviewed could then reach whatever you can. To be asked no more, set `"network"` to `true` or `false` in pools.json.',
  'ask.network.yes': 'Allow the network',
  'ask.network.no': 'Go on without it',
  'unsealed.what':
    "Commands cannot be sealed off on this machine ({0}). In DSH's sandbox they cannot write to your files, but the network and your local services are open to them, they can read all that you can (held-out files too), they share the temporary folder, a daemon may outlive the run, and a GPU may be out of reach.",
  'unsealed.noPipes':
    "{0} On Windows that sandbox also stops programs that read another's output, such as `node --test`, unless the session has full access. Commands then run outside it.",
  'unsealed.refused': '{0} To run that way, pass `--allow-network` or set `"network": true` in pools.json.',
  'noCommands.unsealed': 'commands cannot be sealed off on this machine, and you have not agreed to that',
  'ask.unsealed': 'Run commands without sealing them off? You are asked this once.',
  'ask.unsealed.yes': "Run them in DSH's sandbox",
  'ask.unsealed.no': 'Do not run them',
}
