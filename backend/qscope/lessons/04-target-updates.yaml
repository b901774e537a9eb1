title: Hard or soft target updates?
summary: Copy the target network now and then, or let it trail behind.
minutes: 1
text: |
  The target network $\theta^-$ has to follow the online one somehow. A **hard** update copies it every $C$ steps. A
  **soft** one closes a small share of the gap after every update:

  $$
  \begin{aligned}
  \text{hard: } \theta^- &\leftarrow \theta \\
  \text{soft: } \theta^- &\leftarrow (1-\tau)\,\theta^- + \tau\,\theta
  \end{aligned}
  $$

  A soft target takes about $1/\tau$ updates to catch up, so the two can be set to the same pace. Here there is an
  update every second step, which makes $\tau = 0.004$ the match for $C = 500$. Each is also tried ten times slower.

  The pace matters because a reward's effect travels back one step each time the target catches up, and in Catch it
  must travel eight. Look for the staircase that hard updates leave in Q.
charts:
  - {metric: episode_return}
  - {metric: q_value}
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
    evaluation: {episodes: 0, epsilon: 0}
  variants:
    hard: {target: {kind: hard, every: 500}}
    soft: {target: {kind: soft, tau: 0.004}}
    slow hard: {target: {kind: hard, every: 5000}}
    slow soft: {target: {kind: soft, tau: 0.0004}}
  seeds: 5
  claims:
    - question: At the same pace, does one kind end up better?
      variant: soft
      against: hard
      expect: unclear
      because: That does not prove them equal. It says that any difference is too small for these seeds to show.
    - question: Does a slow hard target hold learning back?
      metric: episode_return
      variant: slow hard
      against: hard
      expect: lower
      because: It is copied only twice, so the agent never learns to look more than three steps ahead.
    - question: And a slow soft one?
      metric: episode_return
      variant: slow soft
      against: soft
      expect: lower
      because: It is slowed in the same way. The pace matters more than the kind.
