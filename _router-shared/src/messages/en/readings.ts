// Why a check's output gives no number.

export const READINGS = {
  'reading.timeWithFile': 'reading from "time" takes no "file"; leave it out',
  'reading.needsKey.line': 'reading from "line" needs "key": the name in a line "METRIC name=1.5" or "name: 1.5"',
  'reading.needsKey.json': 'reading from "json" needs "key": a path such as results[0].mean',
  'reading.needsKey.pattern':
    'reading from "pattern" needs "key": a regular expression with one group around the number',
  'reading.fileOutside': '"file" must be a relative path inside the project, not {0}',
  'reading.badPattern': '"key" is not a JavaScript regular expression: {0}',
  'reading.groups': 'the pattern has {0 group} and needs exactly one, around the number; write others as (?:...)',

  'reading.noFile': 'the command did not write {0}',
  'reading.truncated': 'the command printed more than {0} MiB; print less, or write the number to a file',
  'reading.output': 'the output',
  'reading.missing.line': '{0} has no line "METRIC {1}=<number>" or "{1}: <number>"; {2}',
  'reading.missing.json': '{0} has no JSON with a value at {1}; {2}',
  'reading.missing.pattern': '{0} has no match for /{1}/; {2}',
  'reading.empty': 'it is empty',
  'reading.nearestLine': 'its nearest line is "{0}"',
  'reading.lastLine': 'its last line is "{0}"',

  'reading.at': '"{0}" in {1}: {2}',
  'reading.slowPattern': 'the pattern takes too long on this output; start it with fixed text and nest no repeats',
  'reading.notNumber': 'found "{0}", which is not a number',
  'reading.notFinite': '"{0}" is not a finite number',
  'reading.unclear': '"{0}" can be read in more than one way; print it like 1234.5',
  'reading.partOfNumber':
    'the group takes part of "{0}"; put the comma in the group, or beside it if it separates columns',
  'reading.decimalMark':
    'cannot compare "{0}" with the baseline\'s "{1}": the comma or point may mark decimals or thousands; run the command with LC_ALL=C, or print the number like 1234.5',
  'reading.otherUnit': 'its unit ({0}) cannot be converted to the expected one ({1}); print the same unit every time',
  'reading.unitElsewhere':
    'the output names the unit "{0}" where the baseline\'s named "{1}", and it may be this number\'s; print the unit right after the number, or fix the unit with an option of the tool',
  'reading.otherRow': 'it is in the row "{0}", but the baseline\'s was in "{1}"; put the row\'s name in the pattern',
  'reading.second': 'it has different values ({0} and {1}), where the baseline printed only one; remove the extra line',
  'reading.labels':
    'it matches rows with different labels ({0}); use a pattern that names the one you mean, or print only that one',
  'reading.several':
    'it has different values ({0} and {1}), and nothing says which counts; print it once, or start the lines with "step 1", "step 2" (the last counts) or "run 1", "run 2" (the mean counts)',
  'reading.skippedRow':
    'the line "{0}" belongs with those that match, but its value does not match; if that value is valid, let the pattern take any sign and unit',
  'reading.twoStreams':
    'it ends at {0} on standard output and at {1} on standard error, and their order is unknown; print it to one of them',
}
