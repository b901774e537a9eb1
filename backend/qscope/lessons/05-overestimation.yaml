title: Does Q overestimate, and does Double DQN cure it?
summary: In a maze with noisy rewards, hold what the agent predicts against what it gets.
minutes: 1
text: |
  Every Q-value is a little wrong, some too high and some too low. Taking the maximum picks out the ones that are
  too high, so $\mathbb{E}[\max_a Q] \ge \max_a \mathbb{E}[Q]$, and bootstrapping passes the excess on from state to state.
  **Double DQN** has one network choose the action and the other score it, so that a lucky error must be made twice:

  $$
  \begin{aligned}
  y_{\text{DQN}} &= r + \gamma \max_{a'} Q(s',a';\theta^-) \\
  y_{\text{Double}} &= r + \gamma\, Q\big(s', \arg\max_{a'} Q(s',a';\theta);\ \theta^-\big)
  \end{aligned}
  $$

  In this maze the coin is worth 5, and each of the eight steps wins or loses a random amount that averages
  nothing. Every few hundred steps the agent plays greedily, and the Q that it predicts (solid) is held against the
  discounted reward that really follows (dashed). The gap opens from both sides, since an agent that overrates a
  pointless action walks in circles, and earns less.
charts:
  - {metric: predicted_q, beside: actual_return}
  - {metric: episode_length}
experiment:
  base:
    env: qscope/NoisyMaze-v0
    preset: plain
    device: cpu
    total_steps: 12000
    gamma: 0.9
    learning_starts: 500
    train_every: 2
    batch_size: 32
    network: {hidden: [64]}
    optimizer: {lr: 0.01}
    target: {every: 400}
    evaluation: {episodes: 20, epsilon: 0}
  variants:
    DQN: {}
    Double DQN: {double: true}
    DQN with no noise: {env_kwargs: {noise: 0}}
  seeds: 6
  claims:
    - question: Does noise make DQN overestimate?
      metric: predicted_q
      minus: actual_return
      variant: DQN
      against: DQN with no noise
      expect: higher
      because: The noise averages nothing, so the true values are the same in both mazes. The maximum turns it into optimism.
    - question: Does Double DQN overestimate less?
      metric: predicted_q
      minus: actual_return
      variant: Double DQN
      against: DQN
      expect: lower
      because: An action that looks best by luck to one network is less likely to look as good to the other.
    - question: Is any excess left?
      metric: predicted_q
      minus: actual_return
      variant: Double DQN
      against: 0
      expect: higher
      because: It helps, and it is no cure. The target network is an old copy of the online one, trained on the same noisy steps, so they share many errors.
