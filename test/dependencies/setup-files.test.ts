// What setup.py and setup.cfg ask for, in the forms in which projects write them.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inEnglish } from '../../_router-shared/src/messages/reason.ts'
import { dependencyChanges, filesOf } from '../../_router-shared/src/ultra/dependencies/changes.ts'
import { PYTHON } from '../../_router-shared/src/ultra/dependencies/ecosystems/python.ts'
import { FEATURE, FILES, play } from '../integrity/project.ts'

const workspace = {
  entries: async tree => new Map(Object.entries(tree).map(([path, id]) => [path, { id }])),
  read: async (tree, path) => Buffer.from(tree[path]),
}

/** The install's command line, or why there is none. */
async function installOf(path, before, after) {
  const [files, usersFiles] = await Promise.all([after, before].map(text => filesOf(workspace, { [path]: text })))
  const [change] = await dependencyChanges(files, usersFiles)
  const recipe = change && (await PYTHON.recipe({ ...change, root: '/nowhere', files, usersFiles, upgrade: [] }))
  return recipe && (recipe.line ?? inEnglish(recipe))
}

const FORMS = {
  'setup.py': [
    `setup(install_requires=['a', "pad>=1"])`,
    `REQUIRED = (\n  'a',  # it's [old]\n  'pad>=1',\n)\nsetup(name='x', install_requires=REQUIRED)`,
    `BASE: list = ['a']\nPAD = 'pad>=1'\nsetup(install_requires=BASE + [PAD])`,
    `setup(extras_require={'more': ['pad>=1'], "old": 'other'})`,
    `E = dict(more=['pad>=1'])\nE['all'] = sum(E.values(), [])\nsetup(extras_require=E)`,
    `deps = []\nif sys.platform == 'win32':\n  deps.append('other')\ndeps += ['pad>=1']\nsetup(install_requires=deps)`,
    `kw = {'name': 'x', 'install_requires': ['a']}\nkw['install_requires'].append('pad>=1')\nsetup(**kw)`,
    `kw['tests_require'] = """\n  a\n  pad>=1\n"""`,
  ],
  'setup.cfg': [
    '[options]\ninstall_requires =\n    a\n# why\n\n    pad>=1  # new\npackages = find:\n',
    '\uFEFF[metadata]\r\nname = x\r\n[options]\r\ninstall-requires: a; pad>=1\r\n',
    '[options.extras_require]\nold = other\nmore =\n\tpad>=1\n[flake8]\nselect = E\n',
  ],
}

test('a new version is installed, with no list that did not change', async () => {
  for (const [path, forms] of Object.entries(FORMS)) {
    for (const text of forms) {
      const newer = text.replace('pad>=1', 'pad>=2')
      const line = await installOf(path, text, newer)
      assert.match(line, /printf .*pad>=2/, text)
      assert.doesNotMatch(line, /printf .*other/, text)
      assert.deepEqual(await PYTHON.withoutNeeds(path, newer), await PYTHON.withoutNeeds(path, text), text)
      assert.equal(await installOf(path, text, `${text}\n# more\n[x]\n`), undefined, text)
    }
  }
})

test('a file that is cut off anywhere is read without an error', async () => {
  for (const [path, forms] of Object.entries(FORMS))
    for (const text of forms)
      for (let end = 0; end < text.length; end++) assert.ok((await PYTHON.read(path, text.slice(0, end))).needs)
})

test('a change to code that works out requirements is not taken for no change', async () => {
  for (const text of [
    `V = '1'\nsetup(install_requires=[f'pad>={V}'])`,
    `setup(install_requires=['pad>=' + '1'])`,
    `def needs():\n  return ['pad>=1']\nsetup(install_requires=needs())`,
    `setup(install_requires=read('list1'))`,
  ])
    assert.match(await installOf('setup.py', text, text.replace('1', '2')), /does not run it/, text)
})

test('other edits to a setup file are no change of dependencies', async () => {
  const text = `setup(version='1', cmdclass={'test': A}, install_requires=['a'])`
  const rest = source => PYTHON.withoutNeeds('setup.py', source)
  assert.equal(await installOf('setup.py', text, text.replace("'1'", "'2'")), undefined)
  assert.equal(await rest(text.replace("['a']", "[\n  'a',\n  'b',\n]")), await rest(text))
  assert.notEqual(await rest(text.replace(': A', ': B')), await rest(text))
})

test('a result that changes dependencies from which nothing is installed is unconfirmed', async () => {
  const files = { ...FILES, Pipfile: '[packages]\npad = "*"\n' }
  const outcomeWith = async Pipfile =>
    (await play('criteria', { one: { ...FEATURE, Pipfile } }, { files })).json.outcome
  assert.equal(await outcomeWith('[packages]\n'), 'unconfirmed')
  assert.equal(await outcomeWith(`${files.Pipfile}[scripts]\ngo = "x"\n`), 'verified')
})
