// What a run says of installing packages.

export const DEPENDENCIES = {
  'install.elsewhere':
    "{0} asks for `{1}`. Packages come only from the project's own registries or from local files by relative path (for Python, wheels), and the registries cannot be changed",
  'install.newArchive': '{0} is an archive that the change itself adds or alters, which nobody could review',
  'install.unreadable': '{0} cannot be parsed',
  'install.otherHost':
    "a package is to be fetched from {0}, which is none of the project's registries. If a registry keeps its files there, the user can name the address in ROUTER_TRIO_REGISTRIES",
  'install.failed': '`{0}` failed',
  'install.unreachable': '`{0}` got no answer from the registry',
  'install.staleLock': '{0} does not fit its manifest',
  'install.missing': 'this machine has no {0} on its PATH',
  'install.unknownManager': 'the project uses {0}, which the engine does not run',
  'install.computed': '{0} works out its requirements in a part that has changed, and the engine does not run it',
  'install.otherManifest': 'the engine does not install from {0}',
  'install.above': "the project's packages are installed from a folder above this one. Start the run there",
  'install.unsealed': 'nothing is installed where commands cannot be sealed',
  'install.cluster': 'nothing is installed for checks that run on Slurm',
  'install.notDone': 'the changed dependencies were not installed: {0}',
  'install.mayBeWhy': '{0}. The changed dependencies were not installed: {1}',
  'doubt.notInstalled': 'the checks ran on your present packages, and not on those that the change asks for: {0}',
  'doubt.undeclared': 'the change imports packages that no package.json asks for, or only for development: {0}',
  'paused.registry': 'packages could not be installed. Resume when the registry can be reached. {0}',
  installWith: 'To install, run',
}
