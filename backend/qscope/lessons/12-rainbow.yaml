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
    - question: Does Rainbow learn sooner than DQN?
      metric: episode_return
      variant: Rainbow
      against: DQN
      expect: higher
      because: Both catch nearly every ball in the end. The score over all of training says how soon.
    - question: Are three-step returns missed?
      metric: episode_return
      variant: Rainbow
      against: one step
      expect: higher
      because: With one step, a reward travels back one state for each copy of the target network. With three, it travels three.
    - question: Is the distribution missed?
      metric: episode_return
      variant: Rainbow
      against: no distribution
      expect: higher
      because: The parts lean on each other. With a scalar head the noise lands directly on the Q-values, where it drowns the small gaps between actions. A softmax tames it.
    - question: Is the noise missed?
      metric: episode_return
      variant: Rainbow
      against: no noise
      because: Catch needs little exploring, and ε stops it sooner than noise that has to be unlearned. Noise pays where rewards are hard to find.
    - question: Are priorities missed?
      metric: episode_return
      variant: Rainbow
      against: no priorities
      because: They help most when few steps are surprising. Here one step in nine ends with a catch or a miss.
    - question: Is Double DQN missed?
      metric: episode_return
      variant: Rainbow
      against: no Double
      because: A categorical head cannot predict beyond its range, which already limits how far it can overestimate.
    - question: Is the dueling head missed?
      metric: episode_return
      variant: Rainbow
      against: no dueling
      because: It helps most with many actions that are worth much the same. Catch has three.
