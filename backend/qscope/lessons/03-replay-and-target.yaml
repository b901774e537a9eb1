title: What do replay and the target network fix?
summary: Naive Q-learning with a network, then each of DQN's two remedies, then both.
minutes: 1
text: |
  Put a network into Q-learning and two things go wrong. Consecutive steps are much alike, so the network fits the
  last few moments and forgets the rest. And the target is computed by the very weights that are changing, so each
  update moves the goal that it was aiming for. DQN has a remedy for each:

  $$
  L(\theta) = \mathbb{E}_{(s,a,r,s') \sim \mathcal{D}} \Big[ \big( r + \gamma \max_{a'} Q(s',a';\theta^-) - Q(s,a;\theta) \big)^2 \Big]
  $$

  **Replay** draws each batch at random from a memory $\mathcal{D}$ of past steps. The **target network** $\theta^-$ is
  a copy that stays frozen for a while.

  In Catch a ball falls every nine steps, so at $\gamma = 0.99$ no state can be worth more than about 12. Watch
  whether Q stays below that.
charts:
  - {metric: episode_return}
  - {metric: q_value, log: true}
experiment:
  base:
    env: qscope/Catch-v0
    preset: plain
    device: cpu
    total_steps: 12000
    gamma: 0.99
    learning_starts: 500
    train_every: 2
    batch_size: 32
    network: {hidden: [64, 64]}
    optimizer: {lr: 0.003}
    target: {every: 200}
    evaluation: {episodes: 0, epsilon: 0}
  variants:
    naive: {replay: {kind: none}, target: {kind: none}}
    replay only: {target: {kind: none}}
    target only: {replay: {kind: none}}
    both: {}
  seeds: 5
  claims:
    - question: Does DQN beat the naive version?
      variant: both
      against: naive
      expect: higher
      because: They have the same network, and as many steps and updates. Only the two remedies differ.
    - question: Does it need replay?
      metric: episode_return
      over: [0.5, 1]
      variant: both
      against: target only
      expect: higher
      because: Without replay a batch holds only the last few balls, and what the network learns from them overwrites the rest.
    - question: Does it need the target network?
      metric: episode_return
      over: [0.5, 1]
      variant: both
      against: replay only
      expect: higher
      because: Without it, raising Q for one state raises the next state's too, and so its own target. The small gaps between actions drown in that drift.
    - question: Does Q run ahead without a target network?
      metric: q_value
      over: [0, 0.25]
      log: true
      variant: replay only
      against: both
      expect: higher
      because: With a frozen target, values can grow by only one reward for each copy. Without one they feed on themselves, long before the play deserves it.
