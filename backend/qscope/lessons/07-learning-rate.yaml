title: "The learning rate: too small, right or diverging?"
summary: Four rates for plain gradient descent, and how far seeds differ at one rate.
minutes: 1
text: |
  Gradient descent steps against the gradient, and the learning rate $\alpha$ says how far:

  $$
  \theta \leftarrow \theta - \alpha\, \nabla_\theta L(\theta)
  $$

  Too small, and nothing is learned in the time there is. Too large, and each step overshoots to a place with a
  steeper slope: on a bowl of curvature $\lambda$ the error is multiplied by $1 - \alpha\lambda$ each time, which
  explodes once $\alpha > 2/\lambda$. The run then **diverges**, and its numbers become infinite. A cross marks where.

  The thin lines are single seeds, which differ only in their first weights and their luck. Look at how far apart
  they lie while they are learning, and ask what you would have concluded from any one of them.
charts:
  - {metric: episode_return, seeds: true}
experiment:
  base:
    env: qscope/Catch-v0
    preset: plain
    device: cpu
    total_steps: 12000
    gamma: 0.9
    learning_starts: 500
    train_every: 2
    batch_size: 64
    network: {hidden: [64, 64]}
    optimizer: {kind: sgd}
    target: {every: 200}
    evaluation: {episodes: 0, epsilon: 0}
  grid:
    optimizer.lr: [0.001, 0.08, 0.2, 3]
  seeds: 5
  claims:
    - question: Is 0.001 too small?
      variant: optimizer.lr=0.001
      against: optimizer.lr=0.2
      expect: lower
      because: Nothing is wrong with its direction. It has just not got far from its first weights.
    - question: Is 3 too large?
      variant: optimizer.lr=3
      against: optimizer.lr=0.2
      expect: lower
      because: A run that diverges is scored by its last good checkpoint, and counts like any other. Leaving it out would flatter the rate.
    - question: Can five seeds tell 0.08 from 0.2?
      variant: optimizer.lr=0.08
      against: optimizer.lr=0.2
      because: The interval's width comes from how far seeds differ. Halving it takes about four times as many.
