title: Sparse rewards in Montezuma's Revenge
summary: The Atari game on which the published DQN scored nothing.
long_version_of: 08-exploration
minutes: 100
text: |
  The first reward in Montezuma's Revenge is a key, and the way to it leads down two ladders, across a rope and over
  a skull. If that takes $n$ particular choices among 18 actions, random play finds it with a chance of about

  $$
  18^{-n}
  $$

  The published DQN scored 0 after 50 million steps, where a human scores 4,753. These agents get half a million,
  and explore a little, a lot, or by holding each random action for a while. Expect flat curves.
charts:
  - {metric: episode_return, seeds: true}
  - {metric: q_value}
experiment:
  base: # the rule of vanilla DQN, on the input and network of the quick preset, which a CPU can afford
    env: ALE/MontezumaRevenge-v5
    preset: quick
    atari: {sticky_actions: 0} # as for the published scores above
    total_steps: 500000
    double: false
    n_step: 1
    network: {dueling: false, layer_norm: false}
    replay: {kind: uniform}
    exploration: {hold: 1, patience: null}
    optimizer: {schedule: constant, lr: 0.0003}
  variants:
    a little: {exploration: {end: 0.01}}
    a lot: {exploration: {end: 0.5}}
    held actions: {exploration: {end: 0.5, repeat: 8}}
  seeds: 3
  claims:
    - {question: "Does more exploration help?", variant: a lot, against: a little}
    - {question: "Does holding random actions help?", variant: held actions, against: a little}
    - {question: "Does it fall short of the human?", variant: held actions, against: 4753.3, expect: lower}
