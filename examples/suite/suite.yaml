# The starter suite: one agent against the ensemble. Its tasks need nothing but Node.
arms:
  spec:
    preset: router-spec
  ultra:
    preset: router-ultra

repeats: 1
