export const OPTIMIZERS = { sgd: "Gradient descent", adam: "Adam", rmsprop: "RMSProp" };
