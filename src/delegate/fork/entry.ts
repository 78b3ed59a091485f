// Marks, in a forked child's transcript, where the parent's conversation ends and its own begins.

export const FORK_ENTRY = "tiller-fork";
