title: Does prioritised replay help, and what does it cost?
summary: When one step in a thousand matters, replay the surprising ones more often.
minutes: 1
text: |
  Uniform replay spends most of its updates on steps that it already predicts well. **Prioritised** replay draws a
  step in proportion to its last TD error $\delta$. That distorts what the network sees, so each step is weighted back
  down, by a correction whose strength $\beta$ rises to 1:

  $$
  P(i) \propto |\delta_i|^{\alpha} \qquad\qquad w_i \propto \big(N \cdot P(i)\big)^{-\beta}
  $$

  On this bridge one stone of each pair holds, and the only reward is on the far bank. All three agents act at
  random, so for a given seed they gather the very same steps, of which about one in a thousand is rewarded. They
  differ only in which they replay. Along the way across, Q should average 0.68. The evaluation score shows
  when each has worked that way out.
charts:
  - {metric: predicted_q}
  - {metric: eval_return}
  - {metric: steps_per_second}
experiment:
  base:
    env: qscope/Bridge-v0
    env_kwargs: {length: 9}
    preset: plain
    device: cpu
    total_steps: 12000
    gamma: 0.9
    learning_starts: 50
    train_every: 8
    batch_size: 16
    network: {hidden: [32]}
    optimizer: {lr: 0.0005}
    replay: {capacity: 12000}
    target: {every: 80}
    exploration: {end: 1}
    evaluation: {episodes: 1, epsilon: 0}
  variants:
    uniform: {}
    prioritised: {replay: {kind: prioritized, alpha: 0.9, beta: 0}}
    uncorrected: {replay: {kind: prioritized, alpha: 0.9, beta: 0, beta_steps: 1000000000}}
  seeds: 8
  claims:
    - question: Does it learn the values sooner?
      metric: predicted_q
      variant: prioritised
      against: uniform
      expect: higher
      because: The rare crossing is replayed until it is no longer a surprise, and then the step before it is the surprise.
    - question: Does it find the way sooner?
      metric: eval_return
      variant: prioritised
      against: uniform
      because: Less surely. To pick the right stone, Q need only rank the two correctly, and a trace of the reward can be enough for that.
    - question: Does each step take longer?
      metric: steps_per_second
      log: true
      variant: prioritised
      against: uniform
      expect: lower
      because: Every batch is drawn from a tree of sums, and written back to it. Beside so small a network that is a large share of the work. Try the charts by wall time.
    - question: Does the correction cost anything?
      metric: predicted_q
      variant: prioritised
      against: uncorrected
      expect: lower
      because: It takes back much of the extra attention, so Q climbs to its true value more slowly. This bridge never changes, and can do without it. Where outcomes are random, leaving it out makes rare ones count too much.
