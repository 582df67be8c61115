# For researchers when the survey and earlier rounds suggest nothing new. `different` fills the last round before a plateau.
usual:
  Primary sources: Go to the code, specification or data itself for the questions with the least evidence.
  Numbers and limits: Find or measure figures, sizes, costs and limits that bear on the questions.
  Experience in use: Find tests, reports and history that show how it behaves in practice.
different:
  Other words: The searches so far have run dry. Use other terms, another language or a neighbouring field.
  Question the premise: The searches so far have run dry. Check whether the questions rest on something untrue.
