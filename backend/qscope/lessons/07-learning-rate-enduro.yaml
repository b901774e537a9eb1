title: The learning rate on Enduro
summary: The same question, on an Atari game from its pixels.
long_version_of: 07-learning-rate
minutes: 180
text: |
  Enduro scores a point for each car overtaken, and random driving scores nothing. Three rates for Adam, each thirty
  times the one before, get a million steps on each of three seeds.

  Adam divides each step by the recent size of its gradient, so a step is about $\alpha$ long whatever the slope:

  $$
  \theta \leftarrow \theta - \alpha\, \frac{\hat m}{\sqrt{\hat v} + \epsilon}
  $$

  Too large a rate therefore seldom reaches infinity. Look for it in the units that it kills instead. With three
  seeds the intervals are wide, so the questions are left open. Add seeds if you have the time, or a GPU.
charts:
  - {metric: episode_return, seeds: true}
  - {metric: dead_units.dense1}
experiment:
  base: # the rule of vanilla DQN, on the input and network of the quick preset, which a CPU can afford
    env: ALE/Enduro-v5
    preset: quick
    total_steps: 1000000
    double: false
    n_step: 1
    network: {dueling: false, layer_norm: false}
    replay: {kind: uniform}
    exploration: {hold: 1, patience: null}
    optimizer: {schedule: constant}
  variants:
    small: {optimizer: {lr: 0.00001}}
    middling: {optimizer: {lr: 0.0003}}
    large: {optimizer: {lr: 0.01}}
  seeds: 3
  claims:
    - {question: "Is 0.00001 too small?", variant: small, against: middling}
    - {question: "Is 0.01 too large?", variant: large, against: middling}
