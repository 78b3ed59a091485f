/** What repairs have done since the user's last message. It bounds how often each can make the model go on. */
export interface Task {
	/** Reasoning loops that were cut. */
	cuts: number;
	/** Requests to send a call again, since a call last ran. */
	resends: number;
	/** A stall was continued, and no call has run since. */
	continued: boolean;
	/** The latest call and its result, serialised, and how many times running they have come. */
	streak: { call: string; result: string; length: number };
}
