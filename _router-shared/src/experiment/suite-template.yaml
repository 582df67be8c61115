# One agent against the ensemble. An arm may also name its own `pools` file and `roles` folder.
arms:
  spec:
    preset: router-spec
  ultra:
    preset: router-ultra

repeats: 1
