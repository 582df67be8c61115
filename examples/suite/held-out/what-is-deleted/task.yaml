request: |
  Research this from the project's files, and change nothing: how many megabytes would `node prune.mjs 2031-03-10`
  delete, given backups.txt? Say which backups go, and where the README is wrong.
checks:
  - grep -Eq '(^|[^0-9])1,?283([^0-9]|$)' "$ANSWER"
