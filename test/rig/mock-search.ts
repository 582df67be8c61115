// The wire format of the endpoint behind DSH's `web_search` tool.

export interface SearchHit {
  url: string
  title: string
  snippet?: string
}

export type Search = (query: string) => SearchHit[] | Promise<SearchHit[]>

export function queryOf(body: string): string {
  const text: string = JSON.parse(body).messages[0].content[0].text
  return text.replace(/^Perform a web search for the query: /, '')
}

/** DSH takes the sources from the result block, and their snippets from the citations. */
export function searchResponse(hits: SearchHit[]): object {
  const results = hits.map(({ url, title }) => ({ type: 'web_search_result', url, title }))
  const citations = hits.map(({ url, snippet }) => ({ url, cited_text: snippet }))
  return {
    content: [
      { type: 'web_search_tool_result', content: results },
      { type: 'text', text: '', citations },
    ],
  }
}
