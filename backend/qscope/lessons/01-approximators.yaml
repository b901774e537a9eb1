title: A table, a linear model or a network?
summary: Three ways to hold Q, given the same environment and the same experience.
minutes: 1
text: |
  Q-learning moves its estimate for an action towards the reward that followed, plus the best it expects from there:

  $$
  Q(s,a) \leftarrow Q(s,a) + \alpha\,\big[\,r + \gamma \max_{a'} Q(s',a') - Q(s,a)\,\big]
  $$

  The rule does not say how $Q$ is stored. A **table** cuts each feature into bins and keeps a number for every
  cell. It can hold any shape, but a visit teaches one cell only, and 8 bins for each of 4 features make 4,096
  cells. A **linear model**, $Q(s,a) = w_a^\top s + b_a$, learns about every state from every visit, but can only
  hold a plane. A **network** shares what it learns between similar states, and can also bend.

  In Catch the state is the paddle's place, and the ball's place, height and velocity. A state is worth most when
  the paddle is under the spot where the ball will land, and less on either side: a ridge, which no plane fits.
  A perfect episode scores 10.
charts:
  - {metric: episode_return}
  - {metric: td_error}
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
    optimizer: {lr: 0.003}
    target: {every: 200}
    evaluation: {episodes: 0, epsilon: 0}
  variants:
    table: {network: {kind: tabular, bins: 8}, optimizer: {kind: sgd, lr: 8}} # α = 2·lr / batch_size = 0.25
    linear: {network: {kind: linear}}
    network: {}
  seeds: 5
  claims:
    - question: Does the network beat the table?
      metric: episode_return
      over: [0.5, 1]
      variant: network
      against: table
      expect: higher
      because: 12,000 steps are about three for each cell, so the table has hardly begun. The network does not need to visit a state to have an opinion of it.
    - question: Does it beat the linear model?
      metric: episode_return
      over: [0.5, 1]
      variant: network
      against: linear
      expect: higher
      because: The linear model generalises too, but to the wrong shape. More experience will not turn a plane into a ridge.
    - question: Which is worse, too many cells or too simple a shape?
      metric: episode_return
      over: [0.5, 1]
      variant: table
      against: linear
      because: The two fail for opposite reasons, so the answer depends on how long they train. More steps fill the table's cells, and do not change the other's shape.
