title: Which activation, and where do gradients vanish?
summary: Six layers of sigmoid, tanh or ReLU, and how much gradient reaches the first.
minutes: 1
text: |
  Backpropagation hands each layer's sensitivity $s^m = \partial L / \partial n^m$ to the layer before it, through
  the weights and through the slope of the activation:

  $$
  s^{m} = f'(n^{m}) \odot (W^{m+1})^\top s^{m+1}
  $$

  The sigmoid's slope is $\tfrac14$ at most. Five layers back, $(\tfrac14)^5$ leaves a thousandth of the gradient or
  less, so the **first** layers, which read the input, hardly move. The slope of tanh is 1 near zero, and that of
  ReLU is 1 wherever the unit is active.

  Here a network with six hidden layers plays Catch. It learns by plain gradient descent, since Adam rescales each
  weight's step and would hide part of the effect. Note the logarithmic axes.
charts:
  - {metric: episode_return}
  - {metric: layer_grad_norm.dense1, log: true}
  - {metric: layer_grad_norm.dense6, log: true}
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
    network: {hidden: [32, 32, 32, 32, 32, 32], init: xavier}
    optimizer: {kind: sgd, lr: 0.1}
    target: {every: 200}
    evaluation: {episodes: 0, epsilon: 0}
  variants:
    sigmoid: {network: {activation: sigmoid}}
    tanh: {network: {activation: tanh}}
    ReLU: {network: {activation: relu}}
  seeds: 5
  claims:
    - question: Does the sigmoid's gradient fade on its way to the first layer?
      metric: layer_grad_norm.dense1
      minus: layer_grad_norm.dense6
      log: true
      variant: sigmoid
      against: ReLU
      expect: lower
      because: The last hidden layer gets a healthy gradient either way. With sigmoids, each layer takes most of it away before it reaches the first.
    - question: Does that keep it from learning?
      variant: sigmoid
      against: ReLU
      expect: lower
      because: With its early layers frozen, the network's output barely depends on the state.
    - question: Is tanh any different from ReLU?
      metric: episode_return
      variant: tanh
      against: ReLU
      because: Both pass the gradient on, and at this depth both learn. Tanh flattens too, once its inputs grow large.
