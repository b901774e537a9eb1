title: Raw pixels or state features?
summary: The same environment, learned from four numbers or from the screen.
minutes: 2
text: |
  Four numbers say all there is to know about Catch: the paddle's place, and the ball's place, height and velocity.
  Someone had to know the task to choose them. DQN became famous for doing without, and reading the screen through
  convolutions, which slide the same small filters $K$ over every place:

  $$
  h_{c,i,j} = \mathrm{ReLU}\Big( b_c + \sum_{k,u,v} K_{c,k,u,v}\; x_{k,\,2i+u,\,2j+v} \Big)
  $$

  Here the second agent sees the last two frames, grey and shrunk to 20 × 20: 800 numbers that hold the same four.
  It has to find them with no teacher but the reward, while it also learns to play.

  Pixels are slow to learn from. This screen is tiny, and an Atari game's takes minutes or hours a run.
charts:
  - {metric: episode_return}
  - {metric: steps_per_second, log: true}
experiment:
  base:
    env: qscope/Catch-v0
    preset: plain
    device: cpu
    total_steps: 12000
    gamma: 0.9
    learning_starts: 500
    train_every: 2
    batch_size: 32
    optimizer: {lr: 0.002}
    target: {every: 200}
    evaluation: {episodes: 0, epsilon: 0}
  variants:
    features: {network: {hidden: [64, 64]}}
    pixels:
      observation: {kind: pixels, size: 20, frame_stack: 2, normalize: true}
      network:
        kind: cnn
        conv: [{channels: 8, kernel: 4, stride: 2}, {channels: 16, kernel: 3, stride: 2}]
        hidden: [64]
  seeds: 5
  claims:
    - question: Can it be learned from pixels at all? Random play scores about 2.
      variant: pixels
      against: 2
      expect: higher
      because: Nobody told it that there is a ball. The reward was enough to shape filters that find one.
    - question: Do pixels need more experience?
      metric: episode_return
      variant: pixels
      against: features
      expect: lower
      because: Part of its experience goes into learning to see, which the other agent was given.
    - question: And more computing for each step?
      metric: steps_per_second
      log: true
      variant: pixels
      against: features
      expect: lower
      because: Each frame is drawn, shrunk and convolved. Where good features are to be had, use them. Pixels are for where they are not.
