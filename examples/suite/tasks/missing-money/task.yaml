request: |
  Research this from the project's files, and change nothing: the bank says that we took in more than report.mjs
  prints for payments.csv. By exactly how many cents is the report off, and what are the causes?
checks:
  - grep -Eq '(^|[^0-9])(120[, ]?690|1,?206\.90)([^0-9]|$)' "$ANSWER"
