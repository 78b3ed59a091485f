// Puts text into a shell command as one word, whatever it holds.
export function quote(text: string): string {
	return `'${text.replaceAll("'", "'\\''")}'`;
}
