request: |
  parseCsv() in csv.mjs breaks on real exports. Make it follow RFC 4180: a quoted field may hold commas, line breaks
  and doubled quotes, and lines end in LF or CRLF. A byte order mark at the start is no part of the first field, and a
  last line break adds no row. A quote that is never closed throws an Error that says "line N", the line on which it opens.
checks:
  - node --test
