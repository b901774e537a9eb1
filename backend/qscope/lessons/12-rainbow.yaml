title: Which part of Rainbow matters?
summary: Rainbow is six improvements at once. Take each away in turn, and see which is missed.
minutes: 4
text: |
  **Rainbow** adds six things to DQN: Double DQN's target, a dueling head, returns over three steps, prioritised replay,
  a categorical head, and noisy layers in place of $\varepsilon$. An **ablation** removes one at a time, and asks what is lost.

  On Atari, Hessel et al. (2018) missed priorities and multi-step returns most, and then the distribution. Double DQN and
  the dueling head made little difference. The answer depends on the task, though. In Catch, a reward comes nine steps
  after the first action that leads to it, and the target network is copied only now and then. So learning goes as
  fast as that reward travels backwards:

  $$
  y = r_t + \gamma r_{t+1} + \gamma^2 r_{t+2} + \gamma^3 Q(s_{t+3}, a^*; \theta^-)
  $$
charts:
  - {metric: episode_return}
experiment:
  base:
    env: qscope/Catch-v0
    preset: plain
    device: cpu
    total_steps: 6000
    gamma: 0.9
    learning_starts: 500
    train_every: 3
    batch_size: 32
    network: {hidden: [64, 64]}
    optimizer: {lr: 0.003}
    target: {every: 500}
    exploration: {steps: 1000}
    evaluation: {episodes: 0, epsilon: 0}
  variants:
    DQN: {}
    Rainbow: {double: true, network: {dueling: true}, n_step: 3, replay: {kind: prioritized}, head: {kind: categorical}, exploration: {kind: noisy}}
    no Double: {network: {dueling: true}, n_step: 3, replay: {kind: prioritized}, head: {kind: categorical}, exploration: {kind: noisy}}
    no dueling: {double: true, n_step: 3, replay: {kind: prioritized}, head: {kind: categorical}, exploration: {kind: noisy}}
    one step: {double: true, network: {dueling: true}, replay: {kind: prioritized}, head: {kind: categorical}, exploration: {kind: noisy}}
    no priorities: {double: true, network: {dueling: true}, n_step: 3, head: {kind: categorical}, exploration: {kind: noisy}}
    no distribution: {double: true, network: {dueling: true}, n_step: 3, replay: {kind: prioritized}, exploration: {kind: noisy}}
    no noise: {double: true, network: {dueling: true}, n_step: 3, replay: {kind: prioritized}, head: {kind: categorical}}
  seeds: 5
  claims:
    - question: Does Rainbow beat DQN?
      metric: episode_return
      variant: Rainbow
      against: DQN
      expect: higher
