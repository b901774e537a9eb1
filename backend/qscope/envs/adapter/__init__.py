"""Between Gymnasium and the learner: any observation as one array, and any action as one index."""
