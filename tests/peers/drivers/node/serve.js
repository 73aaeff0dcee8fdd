// Answers each line of JSON on stdin with {"result": …} or {"error": the text that the client's user sees}.
const readline = require('node:readline')

module.exports = async function serve(connect, operations) {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const request = JSON.parse(line)
    let answer
    try {
      answer = { result: await operations[request.operation](connect(request), request) }
    } catch (error) {
      answer = { error: error.message }
    }
    process.stdout.write(`${JSON.stringify(answer)}\n`)
  }
}
