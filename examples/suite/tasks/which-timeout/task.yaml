request: |
  Research this from the project's files, and change nothing: in production, after how many seconds in all does the
  export job give up when the server never answers? Count every try and every pause, and say where each figure comes from.
checks:
  - grep -Eq '(^|[^0-9])154([^0-9]|$)' "$ANSWER"
