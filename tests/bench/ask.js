// Makes the same requests again and again, and prints the median time and the size of the answers.
//
// Usage: node ask.js SECONDS [[URL, BODY], …]
const [seconds, requests] = process.argv.slice(2).map((text) => JSON.parse(text));
const times = [];
let bytes;
while (performance.now() < 1000 * seconds) {
  const start = performance.now();
  bytes = 0;
  for (const [url, body] of requests) {
    const response = await fetch(url, body && { method: 'POST', body: JSON.stringify(body).replace('#', times.length) });
    if (!response.ok) throw new Error(`${url}: ${await response.text()}`);
    for await (const piece of response.body) bytes += piece.length;
  }
  times.push(performance.now() - start);
  await new Promise((resolve) => setTimeout(resolve, 200));
}
console.log(JSON.stringify({ ms: times.sort((a, b) => a - b)[times.length >> 1], bytes }));
