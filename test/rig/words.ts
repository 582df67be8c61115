import { inEnglish } from '../../_router-shared/src/messages/reason.ts'

/** A reason, or lists of them, in English. */
export const words = (reasons): string => [reasons ?? []].flat(2).map(inEnglish).join('\n')
