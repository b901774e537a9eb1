title: Is one frame enough?
summary: A picture shows where the ball is, and not where it is going.
minutes: 1
text: |
  Q-learning assumes the **Markov property**: the present state says all that the past could about what comes next.

  $$
  P(s_{t+1} \mid s_t, a_t) = P(s_{t+1} \mid s_t, a_t, s_{t-1}, a_{t-1}, \dots)
  $$

  One frame of a ball game breaks it. Two balls in the same place may be flying in opposite directions, so one input
  calls for two different actions, and the network can only learn their average. Stacking frames repairs that, since
  $x_t - x_{t-1}$ is the velocity. It is why DQN sees four frames of an Atari game.

  To keep this quick, a frame here is what a picture would tell: the places of the paddle and the ball. The paddle
  is too slow to chase the ball, so it pays to set off early. A third agent is simply told the velocity.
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
    one frame: {env_kwargs: {velocity: false}}
    two frames: {env_kwargs: {velocity: false}, observation: {frame_stack: 2}}
    one frame and velocity: {}
  seeds: 5
  claims:
    - question: Do two frames beat one?
      variant: two frames
      against: one frame
      expect: higher
      because: With one frame the agent can still follow the ball, and catch the slow ones. It cannot head off a fast one.
    - question: Is it the velocity that was missing?
      variant: one frame and velocity
      against: one frame
      expect: higher
      because: One more number does the job of a second frame. What matters is what the state says, not how many frames it has.
    - question: Does the missing state show in the TD error?
      metric: td_error
      over: [0.5, 1]
      variant: one frame
      against: two frames
      expect: higher
      because: To an agent that cannot see the velocity the environment looks random, and that part of the error does not train away.
