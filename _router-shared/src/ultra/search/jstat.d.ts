// The part of jStat that the search uses; the package ships no types.
declare module 'jstat' {
  const jStat: {
    mean(values: number[]): number
    median(values: number[]): number
    sum(values: number[]): number
    stdev(values: number[], ofSample: boolean): number
    covariance(a: number[], b: number[]): number
    beta: { inv(probability: number, alpha: number, beta: number): number }
    normal: { cdf(x: number, mean: number, sd: number): number }
    studentt: { inv(probability: number, degreesOfFreedom: number): number }
  }
  export default jStat
}
