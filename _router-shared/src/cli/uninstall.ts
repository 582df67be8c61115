// router-trio uninstall
import { dshHome } from '../home.ts'
import { defineCommand } from './command.ts'
import { uninstall } from './install/uninstall.ts'

export default defineCommand({
  details: 'Restores the previous default and any preset that install replaced. Keeps pools.json and what you edited.',
  options: {},
  run({ print }) {
    const home = dshHome()
    const notes = uninstall(home)
    print({ home, notes }, notes.join('\n'))
  },
})
