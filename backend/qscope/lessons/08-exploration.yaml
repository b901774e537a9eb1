title: How much to explore, and why do sparse rewards defeat DQN?
summary: A bridge with one coin at the far end, crossed with no, some or much exploration.
minutes: 1
text: |
  DQN learns only from rewards that it has stumbled on. It explores by taking a random action with probability $\varepsilon$:

  $$
  a = \begin{cases} \text{a random action} & \text{with probability } \varepsilon \\ \arg\max_a Q(s,a) & \text{otherwise} \end{cases}
  $$

  On this bridge one stone of each pair holds, and the only reward is on the far bank. Random actions cross $n$ pairs
  once in $2^n$ tries: once in 128 on the short bridge of 7, and once in 17 million on the long one of 24. Until then
  every reward is 0, and nothing says which stone is right.

  Three agents try the short bridge, with $\varepsilon$ at 0, falling from 1 to 0.05, or held at 0.5. Two try the long
  one with a falling $\varepsilon$, and one of those is paid its coin in **hints**, a little on each safe stone.
charts:
  - {metric: episode_return}
  - {metric: eval_return}
experiment:
  base:
    env: qscope/Bridge-v0
    preset: plain
    device: cpu
    total_steps: 6000
    gamma: 0.9
    learning_starts: 200
    train_every: 2
    batch_size: 32
    network: {hidden: [32]}
    optimizer: {lr: 0.003}
    target: {every: 100}
    evaluation: {episodes: 1, epsilon: 0}
  variants:
    never explores: {exploration: {start: 0, end: 0}}
    falling ε: {}
    half random: {exploration: {start: 0.5, end: 0.5}}
    long bridge: {env_kwargs: {length: 24}}
    long with hints: {env_kwargs: {length: 24, hints: true}}
  seeds: 5
  claims:
    - question: Does exploring help?
      metric: episode_return
      over: [0.5, 1]
      variant: falling ε
      against: never explores
      expect: higher
      because: An agent that always takes its best guess mostly repeats its mistakes, and never learns that there is a coin. Now and then a seed's shifting guesses get it across by luck.
    - question: Can there be too much of it?
      metric: episode_return
      over: [0.5, 1]
      variant: half random
      against: falling ε
      expect: lower
      because: It learns the way, as its greedy evaluation score shows, but in training its own random actions keep throwing it in.
    - question: Is it the sparse reward that makes the long bridge hard?
      metric: episode_return
      over: [0.5, 1]
      variant: long bridge
      against: long with hints
      expect: lower
      because: The stones and the total reward are the same. With hints each stone can be learned by itself, so the cost grows with the length, not with 2 to that power.
