title: Why learn a distribution?
summary: Two actions are worth the same on average, and only one of them is a gamble.
minutes: 1
text: |
  Here the agent may take five coins, or bet them on an even chance of none and ten. Both are worth 5, so a Q-value
  cannot tell them apart. A **distributional** head learns the return $Z$ itself, of which $Q$ is only the mean:

  $$
  Z(s,a) \stackrel{D}{=} r + \gamma\, Z(s', a^*) \qquad\qquad Q(s,a) = \mathbb{E}\big[Z(s,a)\big]
  $$

  A **categorical** head fixes a row of returns, and learns the chance of each. A **quantile** head fixes the chances,
  and learns where the returns lie. Watch them play: the sure thing should become one spike at 5, and the bet two,
  at 0 and 10, for a deviation of 5.

  Both heads still act on the mean. They know about the risk, and do not avoid it. Every run is scored on the same 20
  tosses, so the final scores share one run of luck.
charts:
  - {metric: return_spread.riskiest, beside: return_spread.safest}
  - {metric: q_value}
experiment:
  base:
    env: qscope/Gamble-v0
    preset: plain
    device: cpu
    total_steps: 6000
    learning_starts: 200
    train_every: 4
    batch_size: 64
    network: {hidden: [32]}
    optimizer: {lr: 0.01, schedule: linear}
    exploration: {end: 1}
    metrics_every: 20
    evaluation: {episodes: 0, epsilon: 0.5}
  variants:
    scalar: {}
    categorical: {head: {kind: categorical}}
    quantile: {head: {kind: quantile}}
  seeds: 5
  claims:
    - question: Does the categorical head see that one action is riskier?
      metric: return_spread.riskiest
      minus: return_spread.safest
      over: [0.5, 1]
      variant: categorical
      against: 4.5
      expect: higher
      because: The true deviations are 5 and 0. Each outcome is shared out among the atoms next to it, and the softmax learns how often that happens.
    - question: Does the quantile head?
      metric: return_spread.riskiest
      minus: return_spread.safest
      over: [0.5, 1]
      variant: quantile
      against: 4.5
      expect: higher
      because: A quantile stops moving when its own share of the outcomes lies below it. For the bet, that sends half of them to 0 and half to 10.
    - question: Does it change the Q-values?
      metric: q_value
      over: [0.5, 1]
      variant: categorical
      against: scalar
      because: It should not. The mean of the distribution is the same Q that the scalar head learns directly, so both are about 5.
